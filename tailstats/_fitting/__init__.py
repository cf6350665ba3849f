"""The front doors, and the pipeline that takes a sample through the other rooms."""
