# The SDRL paper's test area. Put your cruises in ships/ beside this file; all of them train the
# model, inside the region or not.
title: Southeast Indian Ridge
region: [100, 118, -51, -46]
ships: [ships/]
output: out/southeast_indian_ridge
