"""Simulated stand-ins for cohorts that may not be shared."""
