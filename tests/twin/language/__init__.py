"""Seeded generators of templates, documents and plays, for `twin-language`."""
