"""lifescope beside its peers. Run `.venv/bin/python -m benchmarks [SECTION ...]` from the root."""
