"""Importing memories from other tools and from files. `pipeline.run_import` lists the steps."""
