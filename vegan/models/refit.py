"""The critic that is saved for rejection sampling."""

import copy
import itertools

import torch

from vegan.data import VicinalDataModule
from vegan.nets.class_critic import ClassCritic
from vegan.sampling.rejection import Rejector
from vegan.sampling.sampler import Sampler

REFIT_STEPS, REFIT_LR = 200, 5e-4
CALIBRATION_DRAWS, LEAST_DRAWS_A_CLASS = 50_000, 50


def fit_rejector(
    sampler: Sampler, critic: ClassCritic, data: VicinalDataModule, lambda_c: float, steps: int
) -> Rejector:
    """The critic has judged the raw generator, so a copy is briefly refitted on the saved one.

    That also removes any bias from re-weighting. After a very short run of `steps`, less is spent.
    """
    critic, loader = copy.deepcopy(critic).cpu().train(), data.train_dataloader()
    optimizer = torch.optim.Adam(critic.parameters(), REFIT_LR, betas=(0.5, 0.99))
    count = min(REFIT_STEPS, steps)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, count)
    batches = itertools.chain.from_iterable(itertools.repeat(loader))
    for batch in itertools.islice(batches, count):
        classes, fake = batch.labels[:, 0].long(), sampler.generator.draw(batch.labels)[:, 0]
        # In one pass, so that batch norm sees the same mixture here as when it is frozen.
        pool = [] if batch.pool is None else [batch.pool]
        scores = critic(torch.cat([fake, batch.outputs, *pool])).split(len(fake))
        loss = critic.head.critic_loss(
            scores[-1], (scores[1], classes), (scores[0], classes), lambda_c
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()

    classes_count = sampler.schema.layout.labels.classes[0]
    rejector = Rejector(critic, classes_count).eval().requires_grad_(False)
    n = max(LEAST_DRAWS_A_CLASS, min(CALIBRATION_DRAWS, steps * loader.size) // classes_count)
    rejector.calibrate(sampler.draw_classes(n, "calibration"))
    return rejector
