"""What this run did: each method in a line, and a paragraph for a paper."""

from dataclasses import dataclass, replace
from typing import Any, Self

from gravity_sr import __version__
from gravity_sr.geometry import Region
from gravity_sr.products.archive import METHODS
from gravity_sr.products.report.findings import ranked
from gravity_sr.products.report.wording import counted, listed
from gravity_sr.ships.rules import Rules


@dataclass(frozen=True)
class Account:
    """A run's metrics, and which of the optional steps it took."""

    metrics: dict[str, Any]
    relief: bool
    inpainting: bool
    sslmf: bool

    @classmethod
    def of(cls, metrics: dict[str, Any], relief: bool) -> Self:
        """Read the districts' findings."""
        inpainting = any(district["weights"]["inpainting"] for district in metrics["fusion"])
        return cls(metrics, relief, inpainting, any(d["sslmf_ran"] for d in metrics["fusion"]))

    @property
    def lines(self) -> dict[str, str]:
        """Each step that ran, and what it does."""
        fused, network = bool(self.metrics["fusion"]), self._network
        lines = {
            "Satellite": f"The altimetric grid {self.metrics['satellite']}, interpolated to 15″.",
            "Relief": self.relief
            and "The gravity of the sea floor, at the wavelengths that the satellite misses.",
            "Network": network and f"Corrects the satellite grid without ships. It is {network}.",
            "Prior": "The sum of the above, and the result far from ships: the variable sdrl.",
            "Levelling": fused
            and self._rules.level
            and "Solves every cruise's level at once, from the satellite and the crossings.",
            "Inpainting": self.inpainting
            and "The packaged network, shown the ships, infers the field between their tracks.",
            "Collocation": fused
            and "Spreads what is left at the ships by least squares, allowing for their errors.",
            "SSLMF": self.sslmf
            and "A small network, fitted here, that fuses prior and ships: a second opinion.",
            "Result": "The prior"
            + fused * " with what the ships add, which fades out within about 40 km of them"
            + ": the variable gravity.",
        }
        return {name: line for name, line in lines.items() if line}

    @property
    def paragraph(self) -> str:
        """The methods of this run, in the past tense."""
        parts = self._prior(), self._cleaning(), self._fusion(), self._validation()
        return " ".join(sentence for part in parts for sentence in part)

    @property
    def references(self) -> list[str]:
        """The citations of the data, the program, and the methods that the paragraph names."""
        unused = [name for name in ("(SDRL)", "(SSLMF)") if name not in self.paragraph]
        data = [one["citation"] for one in self.metrics["inputs"] if one["citation"]]
        methods = [text for text in METHODS if not any(name in text for name in unused)]
        return [*dict.fromkeys(data + methods)]

    @property
    def _rules(self) -> Rules:
        return replace(Rules(), **self.metrics["recipe"].get("cleaning", {}))

    @property
    def _network(self) -> str | None:
        """Name the weights in use, if the network adds anything."""
        model = self.metrics["model"]
        kept = (model["validation"] or {}).get("kept") if model else "packaged"
        if kept == "packaged":
            return "the U-Net packaged with gravity-sr, trained on simulations alone"
        if kept == "satellite":
            return None
        where = "this run's ships" if model["trained_here"] else "ships in an earlier run"
        start = "the packaged U-Net, tuned" if model["preset"] == "tuned" else "a network trained"
        return f"{start} on {where} by semi-supervised dual regression learning (SDRL)"

    def _prior(self) -> list[str]:
        metrics = self.metrics
        said = [
            f"We made a 15″ grid of the free-air anomaly over {_box(Region(*metrics['region']))} "
            f"with gravity-sr {__version__}, starting from the satellite grid "
            f"{metrics['satellite']}."
        ]
        if metrics["simulated"]:
            said.append("All data were simulated.")
        if self.relief:
            depths = listed(
                [one["name"] for one in metrics["inputs"] if one["role"] == "bathymetry"]
            )
            said.append(f"We added the gravity of the relief in {depths} that this grid misses.")
        if self._network:
            said.append(f"A correction was predicted by {self._network}.")
        return said

    def _cleaning(self) -> list[str]:
        cruises, rules = ranked(self.metrics["cruises"]), self._rules
        if not cruises:
            nearby = bool(self.metrics["fusion"]) * ", but some just outside it were used"
            return [f"The region holds no ship readings{nearby}."]
        total, used = (sum(c["quality"][key] for c in cruises) for key in ("readings", "used"))
        names = listed(sorted((cruise["name"] for cruise in cruises), key=str.lower))
        said = [
            f"The region holds {counted(total, 'ship reading')} from "
            f"{counted(len(cruises), 'cruise')} ({names}), of which {used:,} were accepted."
        ]
        if rules.filters:
            said.append(
                f"We rejected readings more than {rules.window_sigmas:g}σ from "
                f"the mean of their 1° window, or more than {rules.reference_sigmas:g}σ from the "
                f"reference field {self.metrics['reference']} after detrending"
                + rules.readmit * ", unless they were consistent with geology"
                + "."
            )
        if rules.level:
            said.append(
                f"Each cruise's offset{rules.drift * ' and drift'} from the satellite grid "
                f"{'were' if rules.drift else 'was'} solved for all cruises together by "
                "generalised least squares, in which crossing tracks share their signal."
            )
        if own := self.metrics["recipe"].get("cruises"):
            said.append(f"We set further rules by hand for {listed([*own])}.")
        if "holdout" in self.metrics["recipe"]:
            said.append("Some readings were held out of the grid, to test it.")
        return said

    def _fusion(self) -> list[str]:
        if not self.metrics["fusion"]:
            return [
                "The standard error of each cell was estimated from the local roughness of the "
                "field, and was not checked against ships in this region."
            ]
        helped = {
            "the packaged U-Net's inpainting between the tracks": self.inpainting,
            "multi-fidelity fusion (SSLMF)": self.sslmf,
        }
        said = [
            "The ships' residuals were gridded by least-squares collocation, with the signal's "
            "spectrum and each cruise's errors fitted by maximum likelihood."
        ]
        if others := [name for name, ran in helped.items() if ran]:
            said.append(f"Cross-validation set the weight of {' and of '.join(others)}.")
        said.append(
            "The standard error of each cell follows the local roughness of the field, reduced "
            "near ships by collocation and, where the tracks sufficed, scaled by cross-validation."
        )
        return said

    def _validation(self) -> list[str]:
        evaluation, said = self.metrics["evaluation"], []
        for fold in evaluation["by_fold"]:
            result, satellite = (fold["methods"][name]["rms"] for name in ("gravity", "satellite"))
            test = (
                "Predicting 30 km stretches of ship data, each without its own readings but with "
                "the covariance and weights fitted to all, gave"
                if fold["fold"] == "reporting"
                else "The held-out readings gave"
            )
            said.append(
                f"{test} an RMS error of {result:.2f} mGal, against {satellite:.2f} mGal for the "
                f"satellite grid (n = {fold['readings']:,}; both include the ships' noise)."
            )
        return said


def _box(region: Region) -> str:
    edges = region.west, region.east - 360 * (region.east > 180)
    west, east = (f"{abs(lon):g}°{'EW'[lon < 0]}" for lon in edges)
    south, north = (f"{abs(lat):g}°{'NS'[lat < 0]}" for lat in (region.south, region.north))
    return f"{west}–{east}, {south}–{north}"
