import torch

from datamodules.statistics.conventions import Conventions
from lightning_modules.backbones.blueprint import blueprint, from_blueprint
from lightning_modules.backbones.packed_text import Text
from lightning_modules.decoding.fluency import Fluency
from lightning_modules.model_folder import StyleModel
from tests.lightning_modules.tiny import CPU, random_sentences, tiny_generator


def test_a_checkpoint_alone_rebuilds_a_model_whose_int8_copies_follow_its_weights(tmp_path):
    generator, subwords = tiny_generator()
    generator.prepare_training(4, freeze_embeddings=True, int8=True)
    sentences = random_sentences(20)
    fluency = Fluency.learn([sentences[:10], sentences[10:]], generator.vocabulary_size)
    model = StyleModel(generator, subwords, ["a", "b"], ["b"], Conventions(), [5, 4], fluency=fluency)
    torch.save([blueprint(generator, subwords), generator.state_dict(), model.tables()], tmp_path / "saved")

    plan, state, tables = torch.load(tmp_path / "saved", weights_only=True)
    again = StyleModel.from_tables(*from_blueprint(plan), tables)
    again.generator.prepare_training(4, freeze_embeddings=True, int8=True)
    text, styles = Text.of(sentences, CPU), torch.ones(20, dtype=torch.long)
    again.generator.states(text, styles, text)
    again.generator.load_state_dict(state)
    assert torch.equal(again.generator.states(text, styles, text), generator.states(text, styles, text))
    assert again.fluency.oddness(sentences[0], 1) == fluency.oddness(sentences[0], 1)
    assert (again.seen, again.writes) == ([5, 4], ["b"])
