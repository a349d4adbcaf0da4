// Brings a page to rest, and says what it shows. It runs in a world of its own, whose objects the page cannot alter.
async () => {
  const OVERLAYS = `vite-error-overlay, rsbuild-error-overlay, parcel-error-overlay, [data-nextjs-dialog],
    iframe#webpack-dev-server-client-overlay, iframe#react-refresh-overlay`;
  const MEDIA = "img, svg, canvas, video, iframe, embed, object, input, button, select, textarea, hr";

  const roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) if (element.shadowRoot) roots.push(element.shadowRoot);
  }
  const visible = (selector) =>
    roots.flatMap((root) => [...root.querySelectorAll(selector)]).filter((each) => each.getClientRects().length);

  // A constructed sheet is not subject to the page's content security policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("*, ::before, ::after { caret-color: transparent !important; transition: none !important }");
  for (const root of roots) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];

  const images = visible("img");
  for (const image of images) image.loading = "eager";
  const loaded = Promise.allSettled([document.fonts.ready, ...images.map((image) => image.decode())]);
  await Promise.race([loaded, new Promise((done) => setTimeout(done, 5000))]);

  for (const animation of roots.flatMap((root) => root.getAnimations())) {
    try {
      animation.finish();
    } catch {
      animation.cancel(); // It has no end.
    }
  }
  for (const video of visible("video")) {
    video.pause();
    video.currentTime = 0;
  }
  for (const picture of visible("svg")) {
    picture.pauseAnimations();
    picture.setCurrentTime(0);
  }

  const textOf = (element) => {
    const inner = element.shadowRoot ?? element.contentDocument?.body ?? element;
    const parts = [...inner.children].filter((child) => child.localName !== "style");
    return parts.map((child) => child.innerText ?? "").join("\n") || "an error";
  };
  // Gema0 masks the secrets among these before it takes the picture.
  globalThis.texts = roots.flatMap((root) => {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    const nodes = [...root.querySelectorAll("input, textarea")].map((field) => [field, "value"]);
    while (walker.nextNode()) {
      if (!walker.currentNode.parentElement?.matches("script, style")) nodes.push([walker.currentNode, "data"]);
    }
    return nodes;
  });
  const [overlay] = visible(OVERLAYS);
  const page = document.documentElement;
  return {
    overlay: overlay ? textOf(overlay).trim() || "an error" : "",
    text: (document.body?.innerText ?? "").trim(),
    texts: globalThis.texts.map(([node, key]) => node[key]),
    hasMedia: visible(MEDIA).length > 0 || roots.length > 1,
    width: page?.scrollWidth ?? 0,
    height: page?.scrollHeight ?? 0,
  };
};
