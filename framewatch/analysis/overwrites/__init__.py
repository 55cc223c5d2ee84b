"""Find the writes that left their object, and follow the input that they carried.

`inspector` is the way in: it watches a run as it is recorded, and joins the rest.

- Where may a write go? `objects`, `plainness`, `provenance` and `bounds`.
- Which byte of the input is this? `shadow`, `follower` and `matching`.
- What did a library call do? `libraries`, `transfers` and `fields`.
- What does the reader hear of it? `damage`, `reports` and `returns`.
"""
