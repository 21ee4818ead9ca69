"""Failures that come back in session after session, whether or not anyone has a fix."""
