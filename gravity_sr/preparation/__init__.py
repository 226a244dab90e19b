"""From raw ship readings to cleaned readings, labels and training patches."""
