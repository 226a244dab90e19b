# A region across 180°, with a model that was trained elsewhere and no ships of its own.
title: Tonga Trench
region: [178, -171, -25, -15]
model: out/southeast_indian_ridge/model
output: out/tonga_trench
