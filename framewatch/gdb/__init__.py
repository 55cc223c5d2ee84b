"""Speak to gdb over its machine interface."""
