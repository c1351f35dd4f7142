"""How Eunoe's pages look: the layout, the stylesheet, safe Markdown and plots. Nothing here knows of a store."""
