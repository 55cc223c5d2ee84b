"""The recorded facts of a run, their file, and seeking in them."""

SIGNATURE = b"\x89framewatch\r\n"
