"""The meaning: picking, claims, briefing, learning, recall and checks."""
