; The HTML report's style sheet.
%include "asm/routine.inc"

EMBED page_style, "bench/report/page.css"
