# What the migration runs.
migration: echo migrated
