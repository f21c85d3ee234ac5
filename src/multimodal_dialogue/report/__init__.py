"""Results for people to look at: the review page and figures, as HTML and SVG templates."""
