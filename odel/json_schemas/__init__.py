"""Clients' JSON Schemas, at a bounded cost. A short one can take hours to compile or to check a value against."""
