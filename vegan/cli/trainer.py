"""`vegan fit` and `vegan test`, which are LightningCLI's."""

import json
import pickle
import re
import shlex
import zipfile
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any, NoReturn

import torch
from lightning import Trainer
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from omegaconf import OmegaConf

from vegan.cli.arguments import NAME_OPTIONS, append_more_labels, quote_names, run_config
from vegan.data import VicinalDataModule
from vegan.errors import InputError
from vegan.metrics.options import JudgeOptions
from vegan.models import ConditionalGAN
from vegan.sampling.sampler import Sampler
from vegan.training.folder import RunFolder
from vegan.training.process import is_first
from vegan.training.tracking import finish_wandb, wandb_logger
from vegan.training.trainer import DEFAULTS, device_type, make_trainer, quiet


class Parser(LightningArgumentParser):
    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        """One line, in place of a page of usage."""
        if not self.exit_on_error:
            super().error(message, ex)
        # `--data` is optional to Lightning, so each error also says that the value is not None.
        noise = r"Does not validate against .*? Errors: - | - Expected a <class 'NoneType'>.*"
        raise InputError(re.sub(noise, "", " ".join(message.split())))


class TrainerCLI(LightningCLI):
    model: ConditionalGAN
    datamodule: VicinalDataModule

    def __init__(self, argv: list[str], cleanup: ExitStack) -> None:
        self.command = argv[0]
        self.cleanup = cleanup
        super().__init__(
            ConditionalGAN,
            VicinalDataModule,
            subclass_mode_model=True,
            subclass_mode_data=True,
            args=argv,
            trainer_defaults=DEFAULTS,
            seed_everything_default=0,
            save_config_callback=None,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
            parser_class=Parser,
            parser_kwargs={"prog": "vegan", "parser_mode": "omegaconf+"},
        )

    def subcommands(self) -> dict[str, set[str]]:  # type: ignore[override]
        """Only the one in use, since each takes a while to build."""
        fixed = (
            {"weights_only"} if self.command == "fit" else {"weights_only", "ckpt_path", "verbose"}
        )
        return {self.command: LightningCLI.subcommands()[self.command] | fixed}

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument("--run_dir", type=Path | None, help="The run's folder.")
        parser.add_argument(
            "--init_from",
            type=Path | None,
            help="A run or a model file to go on from, in a new run.",
        )
        parser.add_argument(
            "--wandb",
            type=str | None,
            help="For `fit`: log to this PROJECT or ENTITY/PROJECT, and test at the end.",
        )
        parser.add_class_arguments(JudgeOptions, "judge", instantiate=False)

    def _parse_ckpt_path(self) -> None:
        """Lightning would let a checkpoint's settings silently overrule the command line."""

    def instantiate_classes(self) -> None:
        self.settings = self.config[self.command]
        self.folder = self._choose_folder()
        try:
            super().instantiate_classes()
        except ValueError as error:
            # jsonargparse wraps what a constructor raises.
            raise error.__cause__ if isinstance(error.__cause__, InputError) else error from None

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        options = dict(self._get(self.config_init, "trainer"))
        if self.command == "test":
            self.model.prepare(self.datamodule, trained=self._load(self.folder.model))
            options |= {"precision": "32-true", "devices": 1, "num_nodes": 1, "strategy": "auto"}
            options |= {"callbacks": [self._judge()], "logger": False}
            return make_trainer(self.model, None, **options | {"enable_checkpointing": False})
        self.checkpoint, seed = self._find_checkpoint(), self.model.seed
        if self.checkpoint:  # its columns encode the rows, and its recipe sets the run's length
            self.model.resume(self._read_checkpoint(self.checkpoint), self.datamodule)
            if self.model.seed != seed:
                raise InputError(f"the checkpoint has the seed {self.model.seed}; start a new run")
        else:
            trained = self.settings.init_from and self._load(self.settings.init_from)
            self.model.prepare(self.datamodule, seed, device_type(options) == "cuda", trained)
        trainer = make_trainer(self.model, self.folder, **options)
        if project := self.settings.wandb:
            trainer.loggers += [wandb_logger(project, self.folder, self._saved_config())]
            self.cleanup.callback(finish_wandb)
        return trainer

    def fit(self, ckpt_path: Any, **arguments: Any) -> None:
        config, first = OmegaConf.to_yaml(self._saved_config()), self.trainer.is_global_zero
        resumed = bool(self.checkpoint)
        with self.folder.in_use(config, resumed) if first else nullcontext():
            self.trainer.fit(**arguments, ckpt_path=self.checkpoint, weights_only=True)
            if torch.distributed.is_initialized():  # the first process does the rest alone
                torch.distributed.destroy_process_group()
            if not first:
                return
            sampler = self.model.sampler()
            sampler.save(self.folder.model)
        if self.settings.wandb:
            print(f"Saved {self.folder.model}.")
            self._judge().judge(self.trainer, sampler, self.model)
            self._print_verdict()
        else:
            run = shlex.quote(str(self.folder.path))
            print(f"Saved {self.folder.model}. Next: vegan test --run_dir {run}")

    def test(self, **arguments: Any) -> None:
        self.trainer.test(**arguments, verbose=False)
        self._print_verdict()

    def _judge(self) -> Any:
        from vegan.judging import Judge

        self.judge = Judge(self.folder.path, **self.settings.judge)
        return self.judge

    def _print_verdict(self) -> None:
        print(*self.judge.summary, sep="\n")
        run = shlex.quote(str(self.folder.path))
        print(f"Wrote {self.judge.report}. Next: vegan sample {run} --help")

    def _find_checkpoint(self) -> Path | None:
        if (given := self.settings.ckpt_path) is None:
            return None
        path = self.folder.checkpoint if given == "last" else Path(given)
        if not zipfile.is_zipfile(path):
            raise InputError(f"{path}: there is no checkpoint to resume from")
        return path

    def _read_checkpoint(self, path: Path) -> dict[str, Any]:
        try:
            return torch.load(path, "cpu", weights_only=True)
        except (RuntimeError, pickle.UnpicklingError):
            raise InputError(f"{path}: is damaged, or is not a checkpoint") from None

    def _choose_folder(self) -> RunFolder:
        path, checkpoint = self.settings.run_dir, self.settings.get("ckpt_path")
        if self.command == "test":
            return RunFolder(path)
        if checkpoint == "last":
            if path is None and not self.settings.config:
                raise InputError("to resume, give the run's own config: --config RUN/config.yaml")
            return RunFolder(path or Path(str(self.settings.config[0])).parent)
        if checkpoint and path and Path(checkpoint).resolve().parent.parent == path.resolve():
            return RunFolder(path)
        if not is_first():  # it writes nothing
            return RunFolder(path or Path("runs"))
        folder = RunFolder.unused(path)
        if path is None:
            self.cleanup.callback(folder.release)
        return folder

    def _load(self, path: Path) -> Sampler:
        return Sampler.load(path, self.model.options["generator"], self.model.options["critic"])

    def _saved_config(self) -> dict[str, Any]:
        """Without the folder and with absolute paths, so that a run can be moved."""
        settings = self.settings.clone()
        for name, value in list(settings.items()):
            if isinstance(value, Path):
                settings[name] = value.absolute()
            elif isinstance(value, list) and all(isinstance(each, Path) for each in value):
                settings[name] = [each.absolute() for each in value]
        config = json.loads(
            self._parser(self.command).dump(settings, skip_unset=False, format="json")
        )
        for name in NAME_OPTIONS:  # the dump would turn a column named 1e3 into a number
            if name in config["data"].get("init_args", {}):
                config["data"]["init_args"][name] = settings.data.init_args[name]
        return {k: v for k, v in config.items() if k not in ("run_dir", "ckpt_path")}


def main(argv: list[str]) -> None:
    command, *rest = argv
    if command == "test" and not {"-h", "--help"} & set(rest):
        rest = ["--config", str(run_config(rest)), *rest]
    with quiet(), ExitStack() as cleanup:
        # A default given through `set_defaults` would leak its options into any other model.
        TrainerCLI([command, "--model", "VECGAN", *append_more_labels(quote_names(rest))], cleanup)
