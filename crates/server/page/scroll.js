// Keeps the newest part of the conversation in view, unless the reader has scrolled away from it.

import { find } from "./dom.js";
import { session } from "./session.js";

/** This near the end counts as being there. */
const SLACK_PX = 24;

const scroller = find("#scroller");
let isFollowing = true;
let lastTop = 0;

export function follow() {
  isFollowing = true;
  keepUp();
}

/** A request is read from its top, so the view goes no further than that. */
function keepUp() {
  if (!isFollowing) return;
  const limit = session.waiting ? session.waiting.node.offsetTop - SLACK_PX : scroller.scrollHeight;
  scroller.scrollTop = Math.max(scroller.scrollTop, limit);
}

export function startFollowing() {
  scroller.onscroll = () => {
    const { scrollTop, scrollHeight, clientHeight } = scroller;
    if (scrollHeight - scrollTop - clientHeight < SLACK_PX) isFollowing = true;
    else if (scrollTop < lastTop) isFollowing = false;
    lastTop = scrollTop;
  };
  // What a reader opens stays where they opened it.
  scroller.onclick = ({ target }) => {
    if (target instanceof Element && target.closest("summary")) isFollowing = false;
  };
  const observer = new ResizeObserver(keepUp);
  observer.observe(find("#content"));
  observer.observe(scroller);
}
