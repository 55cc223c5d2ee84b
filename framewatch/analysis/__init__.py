"""Answer a question about a trace: distances, writers, overwrites, predictions, comparison."""
