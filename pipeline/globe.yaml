# The satellite grid's whole extent: 3.3 billion cells. docs/results.md times a band round it.
title: The world ocean
region: [-180, 180, -80, 80]
ships: [ships/]
model: out/southeast_indian_ridge/model
output: out/globe
# scheduler: tcp://127.0.0.1:8786
