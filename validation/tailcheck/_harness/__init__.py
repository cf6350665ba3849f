"""What every check uses: verdicts, sampling, figures and the report."""
