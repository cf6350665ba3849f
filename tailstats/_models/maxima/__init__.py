"""The generalised extreme value law, for block maxima."""
