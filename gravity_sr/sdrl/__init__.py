"""Semi-supervised dual regression learning (SDRL): satellite gravity from 1′ to 15″.

The networks and their trainer import only torch, numpy, scipy, accelerate and safetensors.
"""
