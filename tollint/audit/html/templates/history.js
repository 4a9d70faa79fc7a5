// Opens the month or the commit that the address names, and the folds around it.

function unfold() {
  const named = document.getElementById(location.hash.slice(1));
  if (!named?.matches(".folds details")) return;
  for (let fold = named; fold; fold = fold.parentElement.closest("details")) fold.open = true;
  named.scrollIntoView();
}

// Following a link to the current address fires no hashchange.
addEventListener("click", (event) => event.target.closest("a")?.href === location.href && unfold());
addEventListener("hashchange", unfold);
unfold();
