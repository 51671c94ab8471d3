"""The phrases and words that models wear out in English prose. The list is model-written."""

WORN_PHRASES = (
    # Turns of a sentence
    "not X, but Y", "not just X but Y", "wasn't X. It was Y", "isn't X. It's Y",
    "wasn't just X, it Y", "a testament to", "a reminder of", "a reminder that", "a stark reminder",
    "a stark contrast", "a far cry from", "couldn't help but", "could not help but",
    "can't help but", "cannot help but", "little did", "maybe, just maybe", "a newfound",
    "for the first time in a long time", "was only the beginning", "was just the beginning",
    "whatever lay ahead", "felt like an eternity", "seemed like an eternity",
    "feels like an eternity",
    # Feelings, named and not shown
    "a mix of", "a mixture of", "a sense of", "a hint of", "a flicker of", "a pang of",
    "a surge of", "a wave of", "a twinge of", "a glimmer of", "the weight of", "shake the feeling",
    "shake off the feeling", "mind raced", "mind races", "mind racing",
    # Bodies
    "shiver down", "shivers down", "shiver ran", "shiver run", "chill ran", "chill run",
    "down X spine", "let out a breath", "a deep breath", "breath she didn't know",
    "breath he didn't know", "breath I didn't know", "heart pounded", "heart pounding",
    "heart pounds", "heart raced", "heart races", "heart racing", "heart skip", "eyes sparkl",
    "eyes twinkl", "eyes glint", "eyes gleam", "eyes widen", "eyes narrow", "eyes never leav",
    "eyes filled with", "brow furrow", "smile play", "smile spread", "smile tug",
    "expression unreadable", "expression soften", ", his eyes", ", her eyes", ", his expression",
    ", her expression", "eyes flick", "gaze flick", "jaw tighten",
    # Voices
    "barely above a whisper", "barely a whisper", "barely audible", "voice barely", "voice low",
    "voice steady", "voice trembling", "voice tinged", "voice laced", "voice filled with",
    "voice dripping", "voice tight", "voice firm", ", his voice", ", her voice", ", my voice",
    # Rooms and weather
    "hung in the air", "hangs in the air", "hang in the air", "hanging in the air", "hung heavy",
    "hangs heavy", "air was thick", "air is thick", "air grew thick", "air thick with",
    "punctuated only by", "broken only by", "dust motes", "long shadows", "eerie shadows",
    "eerie glow", "warm glow", "golden glow", "sun dipped", "sun dips", "dimly lit", "tapestry of",
    "symphony of", "kaleidoscope of",
    # Single words, by their beginnings
    "flicker", "flicked", "glint", "gleam", "glimmer", "shimmer", "glisten", "sparkl", "twinkl",
    "glowing", "glowed", "bathed in", "illuminat", "silhouett", "iridescent", "luminous",
    "ethereal", "vibrant", "gazed", "gazing", "glanc", "scanned", "scanning", "darted", "darting",
    "widened", "widening", "narrowed", "narrowing", "furrow", "murmur", "whisper", "mutter",
    "rasped", "chuckl", "smirk", "gasp", "stammer", "interject", "nodded", "nodding", "sighed",
    "shrugged", "leaned", "leaning", "clench", "clutch", "gripp", "tighten", "trembl", "quiver",
    "shiver", "falter", "hesitat", "linger", "soften", "traced", "tracing", "brushed", "brushing",
    "etched", "laced", "tinged", "hummed", "humming", "thrum", "pulsed", "pulsing", "throbb",
    "echoed", "echoing", "rustl", "creak", "swirl", "loomed", "cascad", "wafted", "gnaw", "churn",
    "palpable", "unspoken", "unwavering", "unyielding", "unreadable", "unease", "unsettl",
    "piercing", "intricate", "weathered", "calloused", "gnarled", "acrid", "musty", "scent of",
    "faintly", "gently", "softly", "cautiously", "nervously", "intently", "absently", "warily",
    "resolve", "determination", "defiance", "anticipation", "trepidation", "desperation",
    "urgency", "solace", "camaraderie", "bustling", "relentless", "rhythmic", "ominous", "eerie",
    "a faint", "the faint", "his gaze", "her gaze", "my gaze", "looming",
)  # fmt: skip
