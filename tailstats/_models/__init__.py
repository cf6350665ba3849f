"""From a prepared sample to plausible continuations of its tail."""
