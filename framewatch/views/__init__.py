"""Show a trace: in a terminal, as JSON, as a page or a diagram. Views decide nothing."""
