"""Semi-supervised dual regression learning (SDRL): satellite gravity from 1′ to 15″.

Everything here but `prediction` imports only torch, numpy, accelerate and safetensors.
"""
