"""What a fitted model can say: plain functions of one record, the `Model`."""
