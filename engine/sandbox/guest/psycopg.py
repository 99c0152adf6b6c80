"""Psycopg 3 needs libpq. Modules that know both versions fall back to `psycopg2`, which the sandbox has."""

raise ModuleNotFoundError("the sandbox has psycopg2, and not psycopg 3, which needs libpq", name="psycopg")
