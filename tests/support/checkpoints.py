"""Small random-weight checkpoints of the architectures that cannot be downloaded everywhere."""

from pathlib import Path

# This has the strictness of Gemma 2's template: no system role, and the roles must alternate.
STRICT_TEMPLATE = """{{ bos_token }}
{%- for message in messages %}
{%- if message.role != ['user', 'assistant'][loop.index0 % 2] %}{{ raise_exception('Roles must alternate') }}{% endif %}
{{- '<start_of_turn>' + message.role.replace('assistant', 'model') + '\\n' + message.content + '<end_of_turn>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<start_of_turn>model\\n' }}{% endif %}"""
CONTROL_TOKENS = ["<pad>", "<eos>", "<bos>", "<start_of_turn>", "<end_of_turn>"]
END_OF_TURN = CONTROL_TOKENS.index("<end_of_turn>")
# Gemma 3 is as strict, but puts a system message at the start of the first user turn.
MERGING_TEMPLATE = (
    """{%- if messages[0].role == 'system' %}
{%- set opening = {'role': 'user', 'content': messages[0].content + '\\n\\n' + messages[1].content | trim} %}
{%- set messages = [opening] + messages[2:] %}
{%- endif %}"""
    + STRICT_TEMPLATE
)
# Gemma 4 has other marks, a system role, and no rule on the order.
FREE_TEMPLATE = """{{ bos_token }}
{%- for message in messages %}
{{- '<|turn>' + message.role.replace('assistant', 'model') + '\\n' + message.content | trim + '<turn|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|turn>model\\n' }}{% endif %}"""
# Like SmolLM3's, it lists the tools and has no place for earlier calls.
HERMES_TEMPLATE = """{{ bos_token }}
{%- if tools %}{{ '<tool_call></tool_call>: ' ~ tools | map(attribute='function.name') | join(', ') }}{% endif %}
{%- if enable_thinking %}{{ ' Use <think></think>.' }}{% endif %}
{%- for message in messages %}
{{- '<start_of_turn>' + message.role.replace('assistant', 'model') + '\\n' + message.content + '<end_of_turn>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<start_of_turn>model\\n' }}{% endif %}"""
HERMES_TOKENS = ["<tool_call>", "</tool_call>", "<think>", "</think>"]
GEMMA_4_TOKENS = ["<pad>", "<eos>", "<bos>", "<|turn>", "<turn|>", "<|tool_response>"]
SLIDING_WINDOW = 64


def byte_tokenizer(native=False):
    """One token for each byte, so every character of several bytes is cut in every possible place."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import TokenizersBackend

    tokens = CONTROL_TOKENS + sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({token: number for number, token in enumerate(tokens)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(CONTROL_TOKENS)
    core.add_tokens(HERMES_TOKENS if native else [])
    template = HERMES_TEMPLATE if native else STRICT_TEMPLATE
    return TokenizersBackend(
        tokenizer_object=core, bos_token="<bos>", eos_token="<eos>", pad_token="<pad>", chat_template=template
    )


def gemma_tokenizer(template, control_tokens):
    """Gemma's own class, which marks spaces and falls back on bytes."""
    from transformers import GemmaTokenizer

    pieces = ["\u2581", "\n", *map(chr, range(33, 127)), "\u2581t", "he", "\u2581the"]
    tokens = [*control_tokens, "<unk>", "<mask>", *(f"<0x{byte:02X}>" for byte in range(256)), *pieces]
    return GemmaTokenizer(
        vocab={token: number for number, token in enumerate(tokens)},
        merges=[("\u2581", "t"), ("h", "e"), ("\u2581t", "he")],
        extra_special_tokens=control_tokens[3:],
        chat_template=template,
    )


# Tied random weights only echo one token, and the usual small ones make every token equally likely.
_TEXT_MODEL = {
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 32,
    "tie_word_embeddings": False,
    "initializer_range": 0.2,
}
_SIGHT = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}


def gemma(folder: Path, generation: str, **changes) -> Path:
    """`2`, `3`, `3 with sight` (as the 4b model is) or `4`."""
    import torch
    import transformers

    torch.manual_seed(0)
    template = {"2": STRICT_TEMPLATE, "4": FREE_TEMPLATE}.get(generation, MERGING_TEMPLATE)
    tokenizer = gemma_tokenizer(template, GEMMA_4_TOKENS if generation == "4" else CONTROL_TOKENS)
    text = _TEXT_MODEL | {
        "vocab_size": len(tokenizer),
        "sliding_window": SLIDING_WINDOW,
        "layer_types": ["sliding_attention", "full_attention"],
        **changes,
    }
    if generation == "2":
        config = transformers.Gemma2Config(query_pre_attn_scalar=32, **text)
    elif generation == "3":
        config = transformers.Gemma3TextConfig(query_pre_attn_scalar=32, **text)
    elif generation == "3 with sight":
        sight = _SIGHT | {"image_size": 32, "patch_size": 16}
        config = transformers.Gemma3Config(
            text_config=text, vision_config=sight, mm_tokens_per_image=4, tie_word_embeddings=False
        )
    else:
        # What sets it apart: an embedding for each layer, wider global heads, and layers that share keys and values.
        text |= {"vocab_size_per_layer_input": len(tokenizer), "hidden_size_per_layer_input": 32, "global_head_dim": 64}
        text |= {"num_hidden_layers": 4, "num_kv_shared_layers": 2, "layer_types": text["layer_types"] * 2}
        config = transformers.Gemma4Config(text_config=text, tie_word_embeddings=False)
    model = transformers.AutoModelForCausalLM.from_config(config)
    if generation == "4":
        model.generation_config.eos_token_id = [1, 4, 5]
    model.to(torch.bfloat16).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def paligemma(folder: Path) -> Path:
    import torch
    import transformers

    torch.manual_seed(0)
    pictures = transformers.SiglipImageProcessorPil(size={"height": 32, "width": 32})
    pictures.image_seq_length = 4
    processor = transformers.PaliGemmaProcessor(pictures, byte_tokenizer())
    vocabulary = len(processor.tokenizer)
    config = transformers.PaliGemmaConfig(
        vision_config={"image_size": 32, "patch_size": 16, "vision_use_head": False, **_SIGHT},
        text_config={"model_type": "gemma", "vocab_size": vocabulary, **_TEXT_MODEL},
        image_token_index=processor.image_token_id,
        projection_dim=64,
        hidden_size=64,
        tie_word_embeddings=False,
    )
    transformers.PaliGemmaForConditionalGeneration(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def safety_checker(flags_everything):
    from diffusers.pipelines.stable_diffusion.safety_checker import StableDiffusionSafetyChecker
    from transformers import CLIPConfig, CLIPImageProcessorPil

    checker = StableDiffusionSafetyChecker(CLIPConfig(vision_config=_SIGHT | {"image_size": 32}, projection_dim=8))
    # These are thresholds on a cosine.
    checker.concept_embeds_weights.data.fill_(-2 if flags_everything else 2)
    return {"safety_checker": checker, "feature_extractor": CLIPImageProcessorPil(size=32, crop_size=32)}


def stable_diffusion(folder: Path, variant=None, **parts) -> Path:
    import torch
    from diffusers import AutoencoderKL, DDIMScheduler, StableDiffusionPipeline, UNet2DConditionModel
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

    torch.manual_seed(0)
    letters = sorted(ByteLevel.alphabet())
    tokens = ["<|startoftext|>", "<|endoftext|>", *letters, *(f"{letter}</w>" for letter in letters)]
    text = CLIPTextConfig(
        vocab_size=len(tokens),
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        bos_token_id=0,
        eos_token_id=1,
    )
    small = {"block_out_channels": (8, 16), "norm_num_groups": 4, "layers_per_block": 1}
    StableDiffusionPipeline(
        vae=AutoencoderKL(
            down_block_types=["DownEncoderBlock2D"] * 2, up_block_types=["UpDecoderBlock2D"] * 2, **small
        ),
        unet=UNet2DConditionModel(
            sample_size=16,
            down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
            up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
            cross_attention_dim=16,
            attention_head_dim=2,
            **small,
        ),
        text_encoder=CLIPTextModel(text),
        tokenizer=CLIPTokenizer(vocab={token: n for n, token in enumerate(tokens)}, merges=[], model_max_length=77),
        scheduler=DDIMScheduler(steps_offset=1, clip_sample=False),
        requires_safety_checker=False,
        **{"safety_checker": None, "feature_extractor": None} | parts,
    ).save_pretrained(folder, variant=variant)
    return folder
