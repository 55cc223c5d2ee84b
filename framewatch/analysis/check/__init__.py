"""Hold a prediction or an emulator's trace against a recorded run."""
