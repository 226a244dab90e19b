# SDRL as published: the full-size network, which needs a GPU, with the paper's loss, curation
# and filters. It suits dense survey grids; on tracks the default preset does better.
title: SDRL as published
region: [100, 118, -51, -46]
ships: [ships/]
holdout: {box: [100, 118, -51, -46]}
cleaning: {readmit: false, level: false}
training: {preset: paper}
output: out/paper
