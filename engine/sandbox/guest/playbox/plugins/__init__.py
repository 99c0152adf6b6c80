"""Ansible's controller plugins: filters, tests, lookups, and inventory, vars and action plugins."""
