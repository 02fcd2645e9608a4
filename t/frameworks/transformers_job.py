"""Writes the number of each step of its optimizer to `steps`, and the result to `weights`."""

import os
import time

import torch
import transformers

import shockwave_transformers


class Steps(transformers.TrainerCallback):
    def on_step_begin(self, args, state, control, **_):
        if state.is_world_process_zero:
            with open("steps", "a") as f:
                print(state.global_step + 1, file=f)

    def on_optimizer_step(self, args, state, control, **_):
        time.sleep(float(os.environ.get("PACE", 0.2)))


# With several ranks on CPUs the Trainer loads its optimizer to "cpu:0", which PyTorch refuses.
torch.serialization.register_package(
    5, lambda storage: None, lambda storage, place: storage if place == "cpu:0" else None)

config = transformers.GPT2Config(vocab_size=16, n_positions=4, n_embd=8, n_layer=1, n_head=1)
torch.manual_seed(1)
data = [{"input_ids": row, "labels": row} for row in torch.randint(16, (80, 4))]
args = transformers.TrainingArguments(
    "out", num_train_epochs=4, use_cpu=True, save_strategy="no", disable_tqdm=True, report_to=[],
    per_device_train_batch_size=8 // int(os.environ.get("WORLD_SIZE", 1)))
trainer = transformers.Trainer(transformers.GPT2LMHeadModel(config), args, train_dataset=data,
                               callbacks=[Steps()])
shockwave_transformers.train(trainer)
if trainer.is_world_process_zero():
    with open("weights", "w") as f:
        print([p.tolist() for p in trainer.model.parameters()], file=f)
# PyTorch can abort if Python shuts down while Gloo's threads still hold tensors.
os._exit(0)
