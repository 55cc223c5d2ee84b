"""The public functions, which join recording, analysis and wording. `framewatch` itself lists them."""
