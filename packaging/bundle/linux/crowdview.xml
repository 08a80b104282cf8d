<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-crowdview">
    <comment>crowdview project</comment>
    <icon name="crowdview"/>
    <glob pattern="*.crowdview"/>
    <magic priority="70">
      <match type="string" offset="0" value="SQLite format 3">
        <match type="string" offset="68" value="CRWD"/>
      </match>
    </magic>
  </mime-type>
</mime-info>
