<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" tiledversion="1.10.2" name="tiles" tilewidth="32" tileheight="32" tilecount="5" columns="5">
 <image source="tiles.png" width="160" height="32"/>
 <tile id="0" type="grass"/>
 <tile id="1" type="mud">
  <properties>
   <property name="cost" type="float" value="4"/>
  </properties>
 </tile>
 <tile id="2" type="water">
  <properties>
   <property name="blocked" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="3" type="bridge"/>
</tileset>
