"""Lay out frames at no particular step, and compare them between builds."""
