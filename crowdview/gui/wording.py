"""Messages are shared with the command line, so some name options that the window lacks."""

IN_THE_WINDOW = {
    " If that is wrong, set --frame-offset.": "",
    "or set --frame-offset.": "or import them again with another frame offset.",
    " (--frame-offset)": "",
    " If they were not labelled, leave them out with --frames.": "",
    " If they were not, leave them out with --frames.": "",
    " Choose some with --frames.": "",
    "Choose one with --frames, or end": "Save one frame, or end",
    "Use it with --method mixture.": "Choose the method mixture under Detect > New run.",
    "choose --method full-body.": "choose the method full-body.",
    "give it with --model.": "choose it as the model under Detect > New run.",
    "Raise --min-height.": "Raise 'Smallest person' under Detect > New run.",
    ", or use --force.": ".",
    "a person with --person.": "a person.",
    " Use --person to choose.": "",
}


def for_window(message: str) -> str:
    for phrase, instead in IN_THE_WINDOW.items():
        message = message.replace(phrase, instead)
    return message
