# The order of the course and of the site. The sidebars, the syllabus's table and the slides are
# made from it. A chapter is named by the number that begins its file's name;
# 12 includes 12a, unless 12a is named itself.
lectures:
  - {title: Bases, question: "How shall we write an unknown function?", core: [1, 2, 3]}
  - {title: Least squares, question: "How do we fit, and at what degree?", core: [4, 5, 6], optional: [7]}
  - {title: Stability and risk, question: "How many points, and how large an error?", core: [8, 10], optional: [9]}
  - {title: Rates, question: "Could any method do better?", core: [11, 12], optional: [13]}
  - {title: Adaptation, question: "Can a method adapt to what it is not told?", core: [14, 15, 16]}
  - {title: Local methods, question: "What if the points follow no known law?", core: [17, 18, 19], optional: [20]}
  - {title: Uncertainty, question: "How sure is the fit?", core: [21, 23, 24], optional: [22]}
  - {title: Smoothing, question: "Can the data choose the smoothness?", core: [25, 26, 27]}
  - {title: Many columns, question: "Which terms and interactions are needed?", core: [28, 29, 30]}
  - {title: Generalised models, question: "What changes for counts, classes and amounts?", core: [31, 32], optional: [33, 34, 35]}
  - {title: Structured models, question: "How do we use what we know of the study?", core: [36, 37]}
  - {title: Time and shape, question: "What if the noise has a memory, or the curve a known shape?", core: [38, 39]}
  - {title: Sensitivity analysis, question: "Which inputs of a simulator matter?", core: [40, 41]}
  - {title: Surrogates, question: "What if there are more terms than runs?", core: [42, 43, 45], optional: [44]}

# Every other page stands where it is named, or else under the first pattern that matches it.
sidebars:
  Course:
    The course: [syllabus, notation, references]
  Guides:
    Tasks: [guides/choosing, guides/smoothing_a_table, guides/three_analyses, guides/rates_centiles_shapes, guides/survival_study, guides/sensitivity_study, guides/saving, guides/tables, guides/large_tables, guides/*]
    Measurements: [guides/accuracy, guides/options_accuracy, guides/surrogate_accuracy, guides/interpolation_accuracy, guides/calibration, guides/speed]
  Paper:
    The paper: [paper/*]
  Reference:
    Estimators:
      - estimators/smooth_regression
      - estimators/smooth_classification
      - estimators/smooth_survival
      - estimators/chaos_regression
      - estimators/regression
      - estimators/classification
      - estimators/shepard_regression
      - estimators/features
    After a fit: [estimators/series, answers/predictions, answers/quantiles, answers/draws, answers/survival, answers/probabilities, answers/effects, answers/coefficients, answers/random_effects, answers/terms, answers/sobol, answers/summaries, schema/loading, reference/saved_format, reporting/summary, reference/plots, reference/warnings, reference/exceptions]
    Data: [reference/datasets, reference/simulators]
    Mathematics: [reference/*]
    Internals: [core/*, linalg/*, bayes/*, inference/*, smooth/*, smooth/likelihoods/*, chaos/*, inputs/*, reporting/*, answers/*, saving/*, estimators/*, schema/*, plotting/*]
