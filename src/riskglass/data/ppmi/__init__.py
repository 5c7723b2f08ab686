"""Folders of downloads from the Parkinson's Progression Markers Initiative, and a simulated stand-in."""
