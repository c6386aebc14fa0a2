"""Exports models for onnx-exports.mjs, with optimum, as float32 and as q8. Decoders are also made
in q4, and with fused ops where ONNX Runtime's model builder knows them.

    python onnx-exports.py FOLDER FILTER

Each goes to a folder of its own, with `lengths.json` for its dynamic axes. What is there stays.
"""

import json
import re
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import onnx
import onnxslim
import tokenizers
import torch
import transformers
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime_genai.models import builder
from optimum.exporters.onnx import onnx_export_from_model

ENCODER = dict(hidden_size=64, num_hidden_layers=2, num_attention_heads=4, intermediate_size=96)
TEXT = dict(ENCODER, vocab_size=300, max_position_embeddings=128)
DECODER = dict(TEXT, num_key_value_heads=2, head_dim=16, pad_token_id=0)
PATCHES = dict(ENCODER, image_size=64, patch_size=16)
SEQ2SEQ = dict(d_model=64, encoder_layers=2, decoder_layers=2, encoder_attention_heads=4,
               decoder_attention_heads=4, encoder_ffn_dim=96, decoder_ffn_dim=96)
STAGES = dict(hidden_sizes=[16, 24, 32, 48], depths=[1, 1, 1, 1])
AUDIO = dict(ENCODER, conv_dim=[32] * 3, conv_kernel=[10, 3, 3], conv_stride=[5, 2, 2],
             num_conv_pos_embeddings=16, num_conv_pos_embedding_groups=4)
BACKBONE = dict(use_timm_backbone=False, use_pretrained_backbone=False, backbone=None,
                backbone_config=transformers.ResNetConfig(**STAGES, out_features=["stage4"]))

CLASSIFY = ("image-classification", "AutoModelForImageClassification")
EMBED = ("feature-extraction", "AutoModel")
GENERATE = ("text-generation-with-past", "AutoModelForCausalLM")
TRANSLATE = ("text2text-generation-with-past", "AutoModelForSeq2SeqLM")
TRANSCRIBE = ("automatic-speech-recognition", "AutoModelForCTC")
DETECT = ("object-detection", "AutoModelForObjectDetection")

# A name with a slash is a trained model of huggingface.co. Any other is a type of model, which is
# made small and with random weights. After an @ come an opset and an implementation of attention.
MODELS = {
    "microsoft/resnet-50": (CLASSIFY, None),
    "HuggingFaceTB/SmolLM2-135M-Instruct": (GENERATE, None),
    "bert@11,eager": (EMBED, TEXT),
    "bert@14,sdpa": (EMBED, TEXT),
    "bert@20,sdpa": (EMBED, TEXT),
    "distilbert@13,eager": (EMBED, dict(vocab_size=300, dim=64, n_layers=2, n_heads=4, hidden_dim=96)),
    "mpnet": (EMBED, TEXT),
    "deberta-v2": (EMBED, dict(TEXT, relative_attention=True, pos_att_type=["p2c", "c2p"], position_buckets=16)),
    "modernbert": (EMBED, dict(TEXT, pad_token_id=0, local_attention=8, reference_compile=False)),
    "convbert": (EMBED, dict(TEXT, embedding_size=64)),
    "roformer": (EMBED, TEXT),
    "squeezebert": (EMBED, dict(TEXT, embedding_size=64)),
    "vit@14,eager": (CLASSIFY, PATCHES),
    "deit": (CLASSIFY, dict(PATCHES, architectures=["DeiTForImageClassification"])),
    "beit": (CLASSIFY, dict(PATCHES, use_relative_position_bias=True)),
    "swin": (CLASSIFY, dict(image_size=64, embed_dim=16, depths=[2, 2], num_heads=[2, 4], window_size=4)),
    "convnext": (CLASSIFY, dict(STAGES, image_size=64)),
    "mobilenet_v2": (CLASSIFY, dict(image_size=64, depth_multiplier=0.35)),
    "mobilevit": (CLASSIFY, dict(image_size=128, hidden_sizes=[32, 48, 64])),
    "efficientnet": (CLASSIFY, dict(image_size=64, width_coefficient=0.25, depth_coefficient=0.2, hidden_dim=320)),
    "poolformer": (CLASSIFY, dict(STAGES, image_size=64)),
    "swinv2": (CLASSIFY, dict(image_size=64, embed_dim=16, depths=[2, 2], num_heads=[2, 4], window_size=4)),
    "glpn": (("depth-estimation", "AutoModelForDepthEstimation"),
             dict(STAGES, num_attention_heads=[1, 2, 4, 4], decoder_hidden_size=32)),
    "segformer": (("image-segmentation", "AutoModelForSemanticSegmentation"),
                  dict(STAGES, num_attention_heads=[1, 2, 4, 4], decoder_hidden_size=32)),
    "detr": (DETECT, dict(SEQ2SEQ, **BACKBONE, num_queries=10)),
    "yolos": (DETECT, dict(PATCHES, image_size=[64, 64], num_detection_tokens=10)),
    "clip": (EMBED, dict(text_config=TEXT, vision_config=PATCHES, projection_dim=32)),
    "wav2vec2": (TRANSCRIBE, AUDIO),
    "wavlm": (TRANSCRIBE, AUDIO),
    "wav2vec2-conformer": (TRANSCRIBE, dict(AUDIO, vocab_size=32)),
    "bloom": (GENERATE, dict(vocab_size=300, hidden_size=64, n_layer=2, n_head=4)),
    "gptj": (GENERATE, dict(vocab_size=300, n_embd=64, n_layer=2, n_head=4, rotary_dim=8)),
    "opt": (GENERATE, dict(TEXT, ffn_dim=96, word_embed_proj_dim=64)),
    "gpt2": (GENERATE, dict(vocab_size=300, n_embd=64, n_layer=2, n_head=4)),
    "gpt2@14,eager": (GENERATE, dict(vocab_size=300, n_embd=64, n_layer=2, n_head=4)),
    "gpt_neox": (GENERATE, TEXT),
    "llama": (GENERATE, DECODER),
    "llama@14,eager": (GENERATE, DECODER),
    "qwen3": (GENERATE, DECODER),
    "gemma2": (GENERATE, dict(DECODER, sliding_window=8)),
    "gemma3_text": (GENERATE, dict(DECODER, sliding_window=8, layer_types=["sliding_attention", "full_attention"])),
    "mistral": (GENERATE, dict(DECODER, sliding_window=8)),
    "phi3": (GENERATE, dict(DECODER, original_max_position_embeddings=128)),
    "phi": (GENERATE, dict(TEXT, hidden_size=128)),
    "qwen2": (GENERATE, dict(DECODER, tie_word_embeddings=True)),
    "falcon": (GENERATE, dict(vocab_size=300, hidden_size=64, num_hidden_layers=2, num_attention_heads=4)),
    "gpt_bigcode": (GENERATE, dict(vocab_size=300, n_embd=64, n_layer=2, n_head=4)),
    "marian": (TRANSLATE, dict(SEQ2SEQ, vocab_size=300, pad_token_id=0, decoder_start_token_id=0)),
    "t5": (TRANSLATE, dict(vocab_size=300, d_model=64, d_kv=16, d_ff=96, num_layers=2, num_heads=4)),
    "bart": (TRANSLATE, dict(SEQ2SEQ, vocab_size=300)),
}
FUSED = ["HuggingFaceTB/SmolLM2-135M-Instruct", "llama", "qwen2", "qwen3", "gemma2", "gemma3_text",
         "mistral", "phi", "phi3"]


def with_random_weights(model):
    """The usual first weights are so small that most layers would hardly change their input."""
    for name, weights in model.named_parameters():
        if weights.ndim > 1:
            weights.data.normal_(0, weights[0].numel() ** -0.5)
        else:
            weights.data.normal_(0 if "bias" in name else 1, 0.1)
    return model


def quantize(file):
    has_convolution = any(node.op_type == "Conv" for node in onnx.load(file).graph.node)
    quantize_dynamic(file, file.with_stem(f"{file.stem}_quantized"),
                     weight_type=QuantType.QUInt8 if has_convolution else QuantType.QInt8,
                     extra_options=dict(EnableSubgraph=True, MatMulConstBOnly=True))


def add_q4(folder):
    for file in list(folder.glob("*.onnx")):
        target = file.with_stem(f"{file.stem}_q4")
        if file.stem.endswith(("_quantized", "_q4")) or target.exists():
            continue
        quantizer = MatMulNBitsQuantizer(onnx.load(file), block_size=32, is_symmetric=True)
        quantizer.process()
        onnx.save(quantizer.model.model, target)


def add_fused(name, folder):
    for part, precision in [("fused", "fp32"), ("fused_q4", "int4")]:
        if (folder / part).exists():
            continue
        with tempfile.TemporaryDirectory() as temporary:
            source, made, cache = (f"{temporary}/{each}" for each in ["source", "made", "cache"])
            model_of(name).save_pretrained(source)
            # The builder wants a tokenizer, only to copy it.
            words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"a": 0}, "a"))
            transformers.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(source)
            builder.create_model(None, source, made, precision, "cpu", cache, hf_token="false", hf_remote=False)
            shutil.copytree(made, folder / part, ignore=shutil.ignore_patterns("*.json"))


def model_of(name):
    """The same weights on every call."""
    (_, class_name), settings = MODELS[name]
    kind, attention = name.partition("@")[0], name.partition(",")[2]
    auto = getattr(transformers, class_name)
    torch.manual_seed(1)
    if settings is None:
        return auto.from_pretrained(kind)
    config = transformers.AutoConfig.for_model(kind, num_labels=50, **settings)
    return with_random_weights(auto.from_config(config, attn_implementation=attention or None))


def export(name, folder):
    (task, _), _ = MODELS[name]
    variant = name.partition("@")[2]
    opset = variant.partition(",")[0]
    model = model_of(name)
    side = getattr(getattr(model.config, "vision_config", model.config), "image_size", 224)
    side = side[0] if isinstance(side, list) else side
    onnx_export_from_model(model.eval(), folder, task=task, opset=int(opset) if opset else None,
                           do_validation=False, width=side, height=side)
    for file in list(folder.glob("*.onnx")):
        # Of an encoder-decoder, programs use the encoder and the merged decoder.
        if file.stem in ("decoder_model", "decoder_with_past_model"):
            file.unlink()
            continue
        # Published files are slimmed. The variants stay as the exporter wrote them.
        if not variant:
            onnx.save(onnxslim.slim(str(file)), file)
        quantize(file)
    samples = {"sequence_length": 1600} if task == TRANSCRIBE[0] else {}
    lengths = dict(height=side, width=side, num_channels=3, **samples)
    (folder / "lengths.json").write_text(json.dumps(lengths))


def main(root, pattern):
    warnings.simplefilter("ignore")
    failures = 0
    for name in MODELS:
        folder = Path(root) / name.split("/")[-1]
        if not re.search(pattern, folder.name):
            continue
        try:
            if not (folder / "lengths.json").exists():
                shutil.rmtree(folder, ignore_errors=True)
                export(name, folder)
            if MODELS[name][0] in (GENERATE, TRANSLATE):
                add_q4(folder)
            if name in FUSED:
                add_fused(name, folder)
        except Exception as error:
            print(f"{name} could not be exported: {error!r}", file=sys.stderr)
            failures += 1
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
