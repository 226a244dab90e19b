"""A network that fills the gaps between tracks from the shapes that the satellite sees there."""
