"""usage: lightning_job.py RANKS. Writes the number of each step of its optimizer to `steps`,
and the result to `weights`."""

import os
import sys
import time

import lightning
import torch

import shockwave_lightning


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(4, 1))

    def training_step(self, batch):
        if self.trainer.is_global_zero:
            with open("steps", "a") as f:
                print(self.global_step + 1, file=f)
        time.sleep(float(os.environ.get("PACE", 0.2)))
        return self.layer(batch).square().mean()

    def validation_step(self, batch):
        self.log("loss", self.layer(batch).square().mean())

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.01)


def noisy(samples):
    return torch.stack(samples) + torch.rand(1)


ranks = int(sys.argv[1])
lightning.seed_everything(1)
data = torch.utils.data.DataLoader(torch.randn(80, 4), 8 // ranks, True, num_workers=ranks - 1,
                                   persistent_workers=ranks > 1, collate_fn=noisy)
trainer = lightning.Trainer(max_epochs=4, accelerator="cpu", devices=ranks, logger=False,
                            enable_progress_bar=False)
model = Model()
torch.manual_seed(trainer.global_rank)
shockwave_lightning.fit(trainer, model, data, data)
if trainer.is_global_zero:
    with open("weights", "w") as f:
        print([p.tolist() for p in model.parameters()], file=f)
