// Pages through a deck, and returns the heading of each slide whose content does not fit.
() => Reveal.getSlides().flatMap((slide) => {
  const { h, v } = Reveal.getIndices(slide);
  Reveal.slide(h, v, Infinity);
  const frame = Reveal.getSlidesElement().getBoundingClientRect();
  const parts = [...slide.querySelectorAll("p, li, table, pre, pre code, img, .formula, math")];
  const sticksOut = (part) => {
    const { bottom, right } = part.getBoundingClientRect();
    const scrolls = part.matches("p, .formula, pre, code") && part.scrollWidth > part.clientWidth + 2;
    return scrolls || bottom > frame.bottom + 2 || right > frame.right + 2;
  };
  return parts.some(sticksOut) ? [slide.querySelector("h1, h2")?.textContent ?? slide.id] : [];
})
