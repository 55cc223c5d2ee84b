"""The terminal viewer. Panes draw lines, a session holds the place, and only `app` knows of Textual."""
