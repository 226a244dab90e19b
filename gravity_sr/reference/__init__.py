"""The long-wavelength reference field: a spherical harmonic model such as EGM2008, or a grid."""

from gravity_sr.reference.coefficients import (
    Coefficients,
    holds_coefficients,
    read_coefficients,
    reference_files,
)
from gravity_sr.reference.field import HarmonicField, ReferenceField, open_reference

__all__ = [
    "Coefficients",
    "HarmonicField",
    "ReferenceField",
    "holds_coefficients",
    "open_reference",
    "read_coefficients",
    "reference_files",
]
